// Objects from which another controller makes a Secret.
import { isRecord } from '@kopiur/shared/record';
import { type Step, valueAt } from '../input/steps.ts';

const OWN_NAME = ['metadata', 'name'];
const TARGET = ['spec', 'target', 'name'];

const MAKERS = new Map<unknown, Step[][]>([
  ['ExternalSecret', [TARGET, OWN_NAME]],
  [
    'ClusterExternalSecret',
    [['spec', 'externalSecretSpec', 'target', 'name'], ['spec', 'externalSecretName'], OWN_NAME],
  ],
  ['SealedSecret', [OWN_NAME]],
  ['ObjectBucketClaim', [OWN_NAME]],
  ['OnePasswordItem', [OWN_NAME]],
]);

const MIRRORS = [
  'reflector.v1.k8s.emberstack.com/reflection-auto-enabled',
  'replicator.v1.mittwald.de/replicate-to',
  'replicator.v1.mittwald.de/replicate-to-matching',
];

/** The fields that can name its Secret. The first that is set counts. */
export function secretMadeBy(object: unknown): Step[][] | undefined {
  return MAKERS.get(valueAt(object, ['kind']));
}

/** Whether its Secret turns up in other namespaces too. */
export function isSpread(object: unknown): boolean {
  const isMirrored = (above: Step[]): boolean => {
    const annotations = valueAt(object, [...above, 'metadata', 'annotations']);
    return isRecord(annotations) && MIRRORS.some((key) => key in annotations);
  };
  const templates = [[], ['spec', 'template'], ['spec', 'target', 'template']];
  return valueAt(object, ['kind']) === 'ClusterExternalSecret' || templates.some(isMirrored);
}
