// The cluster as it would be once the inputs are applied.

import path from 'node:path';
import type { AnyRepository, KopiurKind, ObjectOf } from '@kopiur/shared/api';
import { inOurGroup, type ParsedInput } from '@kopiur/shared/api/parse';
import { groupBy } from '@kopiur/shared/group';
import type { ClusterReader, KubeObject } from '@kopiur/shared/reader';
import { remember } from '@kopiur/shared/remember';
import { isResourceKind, type ResourceKind, resources } from '@kopiur/shared/resources';
import { readStored, readWritten } from '@kopiur/shared/validate/lookups';
import { type Manifest, textAt } from '../input/manifest.ts';
import { overlaps, type Step, valueAt } from '../input/steps.ts';
import { type Name, Names } from './names.ts';
import { asObject, isAddressable, type Outside } from './outside.ts';
import { isSpread, secretMadeBy } from './secret-makers.ts';
import { isVague, StandIns } from './stand-ins.ts';

export interface Subject {
  manifest: Manifest;
  /** In its namespace, and with stand-ins for whatever is unknown. */
  object: KubeObject;
  /** Of an object in our API group. */
  parsed: ParsedInput | undefined;
}

export interface Setting {
  outside: Outside;
  /** Of manifests that name none. */
  namespace: string;
  /** Nobody said so: Flux or kustomize may well put them elsewhere. */
  namespaceIsAssumed: boolean;
  /** `undefined` if nobody said and no cluster tells. */
  operatorNamespace: string | undefined;
  /** The inputs are built from a GitOps repository. If it is whole, every Kopiur object should be among them. */
  git?: { isWhole: boolean };
}

type Identified = Pick<KubeObject, 'metadata'>;

const USUAL_OPERATOR_NAMESPACE = 'kopiur-system';

export class World {
  readonly setting: Setting;
  readonly standIns = new StandIns();
  readonly subjects: Subject[];
  /** The inputs, laid over what is outside. It gives the same objects and lists each time, so that caches hold. */
  readonly reader: ClusterReader;

  readonly #byKind: Map<string, Subject[]>;
  /** By kind, namespace and name. A key made of the three would have to be built and hashed for each lookup. */
  readonly #byName = new Map<string, Map<string | undefined, Map<string, Subject[]>>>();
  /** By `metadata`, which an object shares with its parsed form. */
  readonly #subjectOf = new Map<unknown, Subject>();
  readonly #memo = new Map<string, unknown>();

  constructor(manifests: readonly Manifest[], setting: Setting) {
    this.setting = setting;
    this.subjects = manifests.map((manifest) => {
      const object = asObject(this.standIns.fill(manifest, 0), setting.namespace, manifest);
      const subject = { manifest, object, parsed: inOurGroup(object) ? readWritten(object) : undefined };
      this.#subjectOf.set(subject.object.metadata, subject);
      return subject;
    });
    const addressable = this.subjects.filter(({ object }) => isAddressable(object));
    this.#byKind = groupBy(addressable, ({ object }) => object.kind);
    for (const subject of addressable) {
      const { kind, metadata } = subject.object;
      const namespaces = remember(this.#byName, kind, () => new Map());
      const names = remember(namespaces, scopeOf(kind, metadata.namespace), () => new Map());
      remember(names, metadata.name, () => []).push(subject);
    }
    this.reader = {
      get: (kind, name, namespace) => this.get(kind, name, namespace),
      list: async (kind, namespace) => (namespace === undefined ? this.#listAll(kind) : this.#listIn(kind, namespace)),
    };
  }

  /** Whether an object that is not found is known not to exist. */
  get isComplete(): boolean {
    return this.setting.outside.extent !== 'nothing';
  }

  /** Where an object was looked for, as a message says it. */
  get among(): string {
    return this.isComplete ? 'among the inputs or in the cluster' : 'among the inputs';
  }

  get operatorNamespace(): string {
    return this.setting.operatorNamespace ?? USUAL_OPERATOR_NAMESPACE;
  }

  /** Where work on the whole repository runs. */
  homeOf({ metadata, kind, spec }: AnyRepository): string {
    const own = kind === 'Repository' ? metadata.namespace : spec.encryption.passwordSecretRef.namespace;
    return own || this.operatorNamespace;
  }

  /** Of several inputs with one name, as in a folder of Components, the one that lies beside `near`. */
  async get(kind: ResourceKind, name: string, namespace?: string, near?: Identified): Promise<KubeObject | undefined> {
    const inputs = this.inputsNamed(kind, name, namespace);
    const from = inputs.length > 1 && this.#subjectOf.get(near?.metadata);
    const beside = from ? inputs.findLast((each) => folderOf(each) === folderOf(from)) : undefined;
    return (beside ?? inputs.at(-1))?.object ?? this.stored(kind, name, namespace);
  }

  /** The object as the cluster has it now. */
  async stored(kind: ResourceKind, name: string, namespace?: string): Promise<KubeObject | undefined> {
    if (!this.isComplete || /^\.{0,2}$/.test(name) || isVague(name) || isVague(namespace)) return undefined;
    return this.once(`get ${kind}/${namespace}/${name}`, () => this.setting.outside.get(kind, name, namespace));
  }

  /** `undefined` if it is absent, cannot be looked up or does not fit its schema. Other checks report each of those. */
  async find<Kind extends KopiurKind>(
    kind: Kind,
    name: string,
    namespace?: string,
    near?: Identified,
  ): Promise<ObjectOf<Kind> | undefined> {
    const found = await this.get(kind, name, namespace, near).catch(() => undefined);
    return found && this.parse(kind, found);
  }

  parse<Kind extends KopiurKind>(kind: Kind, object: KubeObject): ObjectOf<Kind> | undefined {
    const read = isAddressable(object) ? readStored(kind, object) : undefined;
    return read && 'object' in read ? read.object : undefined;
  }

  inputsOf(kind: ResourceKind): readonly Subject[] {
    return this.#byKind.get(kind) ?? [];
  }

  inputsNamed(kind: ResourceKind, name: string, namespace?: string): readonly Subject[] {
    return this.#byName.get(kind)?.get(scopeOf(kind, namespace))?.get(name) ?? [];
  }

  /** Whether some input could be, or could make, this object once every placeholder and namespace is settled. */
  mayProvide(kind: ResourceKind, name: Name): boolean {
    const provided = (): Name[] =>
      this.subjects.flatMap(({ object }) => {
        const made = nameMadeBy(object, kind);
        const namespace = kind === 'Secret' && isSpread(object) ? undefined : this.knownNamespace(object);
        return typeof made === 'string' ? [{ name: made, namespace }] : [];
      });
    return this.once(`provided ${kind}`, () => new Names(provided())).mayHave(name);
  }

  /** `written`, or else the object's own namespace. `undefined` if that is only assumed, or is a placeholder. */
  knownNamespace(object: Identified, written?: string): string | undefined {
    const namespace = written || object.metadata.namespace;
    return isVague(namespace) || (!written && this.assumesNamespace(object)) ? undefined : namespace;
  }

  assumesNamespace({ metadata }: Identified): boolean {
    const manifest = this.#subjectOf.get(metadata)?.manifest;
    return this.setting.namespaceIsAssumed && manifest !== undefined && !textAt(manifest, 'metadata', 'namespace');
  }

  /** Whether anything at, above or below this field is unknown. */
  isUnknown(object: Identified | undefined, ...field: Step[]): boolean {
    const unknown = this.#subjectOf.get(object?.metadata)?.manifest.unknown ?? [];
    return unknown.some(({ steps }) => overlaps(steps, field));
  }

  once<T>(key: string, compute: () => T): T {
    // Each key is computed in one place, and so has one type.
    return remember(this.#memo, key, compute) as T;
  }

  #listAll(kind: ResourceKind): Promise<KubeObject[]> {
    return this.once(`list ${kind}`, async () => overlaid(await this.setting.outside.list(kind), this.inputsOf(kind)));
  }

  #listIn(kind: ResourceKind, namespace: string): Promise<KubeObject[]> {
    const inputs = this.once(`inputs ${kind}`, () =>
      groupBy(this.inputsOf(kind), ({ object }) => object.metadata.namespace),
    );
    return this.once(`list ${kind}/${namespace}`, async () =>
      overlaid(await this.setting.outside.list(kind, namespace), inputs.get(namespace) ?? []),
    );
  }
}

function overlaid(stored: readonly KubeObject[], inputs: readonly Subject[]): KubeObject[] {
  const all = [...stored, ...inputs.map(({ object }) => object)];
  return [...new Map(all.map((object) => [keyOf(object), object])).values()];
}

function keyOf({ kind, metadata }: Pick<KubeObject, 'kind' | 'metadata'>): string {
  return `${kind}/${scopeOf(kind, metadata.namespace)}/${metadata.name}`;
}

function scopeOf(kind: string, namespace: string | undefined): string | undefined {
  return isResourceKind(kind) && resources[kind].namespaced ? namespace : '';
}

/** The name of the object of `kind` that this one is, or that its controller will create. */
function nameMadeBy(object: KubeObject, kind: ResourceKind): unknown {
  const own = valueAt(object, ['metadata', 'name']);
  if (object.kind === kind) return isAddressable(object) && own;
  if (kind === 'PersistentVolumeClaim' && object.kind === 'Restore')
    return valueAt(object, ['spec', 'target', 'pvc', 'name']);
  return (
    kind === 'Secret' &&
    secretMadeBy(object)?.reduce<unknown>((name, steps) => name ?? valueAt(object, steps), undefined)
  );
}

export function folderOf({ manifest }: Subject): string {
  return path.dirname(manifest.document.source.name);
}
