// The topology, the doctor and the gates.
import { groupBy } from '@kopiur/shared/group';
import { html } from 'hono/html';
import { Network } from 'lucide';
import type { Symptom } from '../../insight/doctor/check.ts';
import type { Result } from '../../insight/doctor/diagnose.ts';
import { examine } from '../reports/doctor.ts';
import { graphOf } from '../reports/graph.ts';
import { GATES } from '../reports/reasons.ts';
import type { State } from '../reports/state.ts';
import type { Visit } from '../request/visit.ts';
import { flowChart } from '../widgets/flow-chart.ts';
import { badge, empty, type Html, notices, prose, table } from '../widgets/markup.ts';
import type { Page } from './layout.ts';

const UNFOLDED = 3;

export async function topologyPage(visit: Visit): Promise<Page> {
  const graph = await graphOf(visit);
  const picture =
    graph.nodes.length > 0
      ? flowChart(visit, graph)
      : empty(Network, 'Nothing to draw', 'Policies and repositories show here once they exist.');
  return {
    title: 'Topology',
    lead: 'Where your data goes: from policies into repositories, and on to their copies.',
    body: [notices(graph.gaps), picture],
  };
}

function stateOfCheck({ level, symptoms }: Result): State {
  if (level === 'ok') return { tone: 'good', word: 'Passed' };
  if (level === 'fail') return { tone: 'bad', word: 'Failed' };
  const isBlind = symptoms.every((each) => each.level === 'note' || each.why.startsWith('Not checked'));
  return isBlind ? { tone: 'unknown', word: 'Not checked' } : { tone: 'warn', word: 'Warning' };
}

function symptomOf({ level, why, fix }: Symptom): Html {
  const advice = /^(kubectl|kopiur) /.test(fix) ? html`<code>${fix}</code>` : fix;
  return html`<div class="symptom"><p>${why}</p>${level !== 'note' && html`<p class="fix"><b>Fix</b> ${advice}</p>`}</div>`;
}

export async function doctorPage(visit: Visit): Promise<Page> {
  const results = (await examine(visit)).map((result) => ({ ...result, state: stateOfCheck(result) }));
  const tally = [...groupBy(results, ({ state }) => state.word)].map(
    ([word, some]) => `${some.length} ${word.toLowerCase()}`,
  );
  const rows = results.map(({ check, state, symptoms }) => {
    const rest = symptoms.slice(UNFOLDED);
    return html`<div class="check"><div>${badge(state)}</div><div><h2>${check}</h2>${symptoms.slice(0, UNFOLDED).map(symptomOf)}
      ${rest.length > 0 && html`<details><summary>${rest.length} more</summary>${rest.map(symptomOf)}</details>`}</div></div>`;
  });
  return {
    title: 'Doctor',
    lead: `${results.length} checks of the install and its work: ${tally.join(', ')}.`,
    body: html`<div class="card rows">${rows}</div>`,
  };
}

export function gatesPage(): Page {
  const body = [...groupBy(GATES, ({ group }) => group)].map(
    ([group, gates]) =>
      html`<section class="gates"><h2>${group}</h2>${table<(typeof GATES)[number]>(
        `Reasons: ${group}`,
        {
          Reason: ({ reason }) => html`<code>${reason}</code>`,
          Means: ({ means }) => html`<span>${prose(means)}</span>`,
          Fix: ({ fix }) => html`<span>${prose(fix)}</span>`,
        },
        gates,
      )}</section>`,
  );
  return { title: 'Gates', lead: 'Every reason that can hold work up, what it means, and what to do.', body };
}
