import { type KopiurKind, kinds } from '@kopiur/shared/api';
import { type CrdRule, NOT_EXACTLY_ONE } from '@kopiur/shared/api/build';
import { REVISION_ANNOTATION, SCHEMA_REVISION } from '@kopiur/shared/api/revision';
import { type Shape, shapeOf } from '@kopiur/shared/api/shape';
import { GROUP, resources } from '@kopiur/shared/resources';
import { catalog, VERSION } from './catalog.ts';
import { convert, isFreeForm, type Node } from './json-schema.ts';

/** Every Snapshot goes with its CRD, and deleting a Snapshot erases its backup. */
const NEVER_PRUNED = {
  'helm.sh/resource-policy': 'keep',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
};

/** Flux and Helm take an object with no status for healthy, and would not wait for its first pass. */
const UNSEEN = { observedGeneration: -1 };

export function crdOf(kind: KopiurKind): object {
  const { plural, namespaced } = resources[kind];
  const { shortName, columns, selectableFields } = catalog[kind];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${GROUP}`,
      annotations: { [REVISION_ANNOTATION]: String(SCHEMA_REVISION), ...NEVER_PRUNED },
    },
    spec: {
      group: GROUP,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: [shortName], categories: ['kopiur'] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: columns,
          selectableFields: selectableFields?.map((jsonPath) => ({ jsonPath })),
          schema: { openAPIV3Schema: rootSchema(kind) },
        },
      ],
    },
  };
}

function rootSchema(kind: KopiurKind): Node {
  const { spec, status } = kinds[kind];
  return {
    description: catalog[kind].description,
    type: 'object',
    required: ['spec'],
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: convert(spec, shapeOf(spec), specNode),
      status: { nullable: true, default: UNSEEN, ...convert(status, shapeOf(status), statusNode) },
    },
  };
}

function specNode(node: Node, shape: Shape, parent?: Shape): Node {
  return structural({ ...node, ...(shape.known && { enum: shape.known }) }, shape, parent);
}

/** An open enum stays open in a status, so that the CRDs of one release can store the phases of the next. */
function statusNode(node: Node, shape: Shape, parent?: Shape): Node {
  const description = shape.known && `${node.description ?? ''} One of: ${shape.known.join(', ')}.`.trim();
  return { ...structural(node, shape, parent), ...(description && { description }) };
}

function structural(node: Node, shape: Shape, parent?: Shape): Node {
  const rules = [...choiceRules(shape), ...(shape.rules ?? [])];
  // The API server drops a null that is not nullable, and then fills in the default or sees no variant.
  // One that is nullable it keeps, and then refuses if the field is an enum, even if the enum lists null.
  const nullable = shape.optional && shape.default === undefined && !parent?.exactlyOne && !node.enum;
  return {
    ...(nullable && { nullable }),
    ...node,
    ...(isFreeForm(shape) && { 'x-kubernetes-preserve-unknown-fields': true }),
    ...(rules.length > 0 && { 'x-kubernetes-validations': rules }),
  };
}

function choiceRules({ exactlyOne, alternatives }: Shape): CrdRule[] {
  const keys = exactlyOne ?? alternatives;
  if (!keys) return [];
  const message = `${NOT_EXACTLY_ONE} ${keys.join(', ')}`;
  const isSet = keys.map((key) => `has(self.${key})`);
  // The API server answers before the webhook does, so it reports "neither" and "both" at the webhook's paths.
  if (alternatives?.length === 2) {
    return [
      { rule: isSet.join(' || '), message, fieldPath: `.${keys[0]}` },
      { rule: `!(${isSet.join(' && ')})`, message, fieldPath: `.${keys[1]}` },
    ];
  }
  // A sum is cheap enough for the API server to allow it in a list of any length.
  return [{ rule: `${isSet.map((test) => `(${test}?1:0)`).join('+')}==1`, message }];
}
