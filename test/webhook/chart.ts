import path from 'node:path';
import { execa } from 'execa';
import { parseAllDocuments } from 'yaml';
import { projectRoot, tool } from '../tools/tools.ts';

export const chartPath = path.join(projectRoot, 'deploy/chart');

/** Runs helm with these values, and never with the caller's kubeconfig. */
export async function helm(args, values, kubeconfig = '/dev/null') {
  const options = { input: JSON.stringify(values ?? {}), env: { KUBECONFIG: kubeconfig } };
  return (await execa(await tool('helm'), [...args, ...(values ? ['--values', '-'] : [])], options)).stdout;
}

export function template(values, { release = 'kopiur', namespace = 'kopiur-system' } = {}) {
  return helm(['template', release, chartPath, '--namespace', namespace], values);
}

/** The objects that the chart renders, with `find(kind, name?)`. */
export async function render(values, options) {
  const objects = parseAllDocuments(await template(values, options)).flatMap((document) => document.toJS() ?? []);
  const find = (kind, name) => objects.find((each) => each.kind === kind && (!name || each.metadata.name === name));
  return { objects, find };
}

/** The pod of a pass, and the text of the settings that it is given. */
export function passOf({ find }) {
  const pod = find('CronJob').spec.jobTemplate.spec.template;
  return { pod, settings: pod.spec.containers[0].env.find(({ name }) => name === 'KOPIUR_SETTINGS').value };
}
