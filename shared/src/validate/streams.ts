// Rules for a stream source and for a Restore's streamExec.
import type { RestoreSpec, SnapshotPolicySpec, Source, StreamExec } from '../api/index.ts';
import { DEFAULT_IGNORE_RULES } from '../api/policy.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isBlank } from '../base/text.ts';
import { isFileName, streamTimeout } from '../domain/stream.ts';
import { isEmptySelector } from '../kube/selector.ts';
import { refuseIf, warn } from './rule.ts';
import { sameJson } from './same-json.ts';
import { duration } from './values.ts';

const RULE = 'stream';
const TARGET = Path.spec.key('target', 'streamExec');
/** A mover's deadline where nothing sets one. */
const DEFAULT_DEADLINE_SECONDS = 48 * 3600;

function streamExec({ fileName, workloadExec }: StreamExec, at: Path): Finding[] {
  const { podSelector, command, timeout } = workloadExec;
  return [
    ...refuseIf(
      !isFileName(fileName),
      RULE,
      at.key('fileName'),
      `${quote(fileName)} is no plain file name. Write one like dump.sql: at most 255 bytes, with no / and no control character.`,
    ),
    ...refuseIf(
      isEmptySelector(podSelector),
      RULE,
      at.key('workloadExec', 'podSelector'),
      'is empty. Give the labels of the one pod to run the command in.',
    ),
    ...refuseIf(
      command.every((word) => isBlank(word)),
      RULE,
      at.key('workloadExec', 'command'),
      'is blank. List the program and its arguments.',
    ),
    ...duration(RULE, timeout, at.key('workloadExec', 'timeout')),
  ];
}

export function streamSource(spec: SnapshotPolicySpec, source: Source, at: Path): Finding[] {
  if (!source.stream) return [];
  const forVolumes: [unknown, Path][] = [
    [!source.readOnly, at.key('readOnly')],
    [source.acknowledgeLiveMutation !== undefined, at.key('acknowledgeLiveMutation')],
    [source.sourcePathStrategy !== 'PvcName', at.key('sourcePathStrategy')],
    [spec.volumeSnapshotClassName !== undefined, Path.spec.key('volumeSnapshotClassName')],
    [spec.staging?.storageClassName !== undefined, Path.spec.key('staging', 'storageClassName')],
    [spec.staging?.accessModes?.length, Path.spec.key('staging', 'accessModes')],
  ];
  return [
    ...streamExec(source.stream, at.key('stream')),
    ...refuseIf(
      spec.sources?.length !== 1,
      RULE,
      at.key('stream'),
      "must be its policy's only source. Give it a policy of its own.",
    ),
    ...forVolumes.flatMap(([isSet, field]) =>
      refuseIf(isSet, RULE, field, 'is for a volume, and a stream mounts none. Remove it.'),
    ),
  ];
}

export function warnOfStreamSource({ sources = [], files }: SnapshotPolicySpec): Finding[] {
  const stream = sources[0]?.stream;
  if (!stream) return [];
  const rules = files?.ignoreRules ?? [];
  const unused = 'is not applied to a stream, whose one file is always stored. Remove it.';
  return [
    ...(rules.length === 0 || sameJson(rules, DEFAULT_IGNORE_RULES)
      ? []
      : warn('warn-no-effect', Path.spec.key('files', 'ignoreRules'), unused)),
    ...outlastsMover(stream, undefined, Path.spec.key('sources').index(0).key('stream')),
  ];
}

export function streamTarget({ selection, mover }: RestoreSpec, target: StreamExec): Finding[] {
  return [
    ...streamExec(target, TARGET),
    ...refuseIf(
      'snapshot' in (mover?.inheritSecurityContextFrom ?? {}),
      RULE,
      Path.spec.key('mover', 'inheritSecurityContextFrom', 'snapshot'),
      'gives restored files their owner, and target.streamExec writes none. Remove it.',
    ),
    ...refuseIf(
      selection,
      RULE,
      Path.spec.key('selection'),
      'cannot be used with target.streamExec, whose fileName says what is read. Remove it.',
    ),
  ];
}

export function warnOfStreamTarget({ target, failurePolicy, options }: RestoreSpec): Finding[] {
  if (!('streamExec' in target)) return [];
  const unused = (isSet: unknown, at: Path, why: string): Finding[] =>
    isSet ? warn('warn-no-effect', at, `has no effect with target.streamExec, ${why}. Remove it.`) : [];
  return [
    ...outlastsMover(target.streamExec, failurePolicy?.activeDeadlineSeconds, TARGET),
    ...unused(Object.keys(options ?? {}).length, Path.spec.key('options'), 'which writes no files'),
    ...unused(failurePolicy?.backoffLimit, Path.spec.key('failurePolicy', 'backoffLimit'), 'which never runs twice'),
  ];
}

function outlastsMover(stream: StreamExec, deadline: number | undefined, at: Path): Finding[] {
  const seconds = deadline ?? DEFAULT_DEADLINE_SECONDS;
  if (streamTimeout(stream) <= seconds) return [];
  const message = `is longer than the ${seconds} s after which the mover is stopped. Shorten it, or raise the run's failurePolicy.activeDeadlineSeconds.`;
  return warn('warn-no-effect', at.key('workloadExec', 'timeout'), message);
}
