// What one build reads, and what it has to say.

import { error, type Finding, quote, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import { remember } from '@kopiur/shared/remember';
import { type Loaded, loadManifests } from '../input/load.ts';
import { isOurs } from '../input/manifest.ts';
import type { Source } from '../input/sources.ts';
import { pathOf } from '../input/steps.ts';
import { readYaml } from '../input/yaml.ts';
import { type Field, Resource, rootField, type Spot } from './resource.ts';
import { join, type Tree } from './tree.ts';

/** A finding about something that is built. */
export interface Remark extends Finding {
  about?: Resource | undefined;
  /** Where to make the edit, if that is not the `field` of `about`. */
  spot?: Spot | undefined;
  /** In the spot's document, for text that does not parse. */
  offset?: number | undefined;
}

export function remarkOn(field: Field, severity: Finding['severity'], code: string, message: string): Remark {
  return { severity, code, field: String(pathOf(field.steps)), message, about: field.resource };
}

/** Something that is applied, and cannot be seen from here. */
export interface Gap {
  spot: Spot;
  what: string;
}

const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Reads and parses each file once, however many apps share it. */
export class Files {
  readonly tree: Tree;
  readonly #sources = new Map<string, Source>();
  readonly #loaded = new Map<string, Loaded>();

  constructor(tree: Tree) {
    this.tree = tree;
  }

  source(file: string): Source {
    return remember(this.#sources, file, () => this.tree.read(file));
  }

  load(file: string): Loaded {
    return remember(this.#loaded, file, () => loadManifests([this.source(file)]));
  }

  kustomizationIn(folder: string): string | undefined {
    return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((file) => this.tree.kindOf(file) === 'file');
  }
}

export class Build {
  readonly files: Files;
  readonly read = new Set<string>();
  readonly remarks: Remark[] = [];
  readonly gaps: Gap[] = [];
  /** A file is missing or broken, so whatever seems absent may be in it. */
  isBroken = false;

  constructor(files: Files) {
    this.files = files;
  }

  get isWhole(): boolean {
    return !this.isBroken && this.gaps.length === 0;
  }

  resourcesIn(file: string): Resource[] {
    const { manifests, problems } = this.files.load(file);
    this.read.add(file);
    // Another tool's file is that tool's to judge, and its reader may take what this one does not.
    const matters = /kopiur|kind:\W*Kustomization|^(resources|components):/m.test(this.files.source(file).text ?? '');
    for (const { code, field, message, severity, document, offset, manifest } of problems) {
      const spot = { document, steps: manifest?.base ?? [] };
      this.remarks.push({ code, field, message, severity: matters ? 'error' : 'warning', spot, offset });
      this.isBroken ||= severity === 'error';
    }
    return manifests.map(({ document, base, value }) => new Resource({ document, steps: base }, value, [file]));
  }

  /** The documents of a file of patches or replacements, which may be lists. */
  fieldsIn(file: string): Field[] {
    const maps = this.resourcesIn(file).map((resource) => resource.at());
    const { strays } = this.files.load(file);
    return [...maps, ...strays.map((document) => rootField({ document, steps: [] }, readYaml(document.text).value))];
  }

  /** The path that a field names, from `folder`. If it cannot be followed, that is reported. */
  follow(field: Field, folder: string, name = field.text ?? ''): string | undefined {
    const found = join(folder, name);
    if (name && this.files.tree.kindOf(found)) return found;
    if (/^(\w+:\/\/|git@|git::|gh:|(github|gitlab)\.com[:/])/.test(name)) this.skip(field, 'a remote resource');
    else if (field.isUnknown) this.skip(field, 'a path with an unknown value');
    else {
      const message = `${quote(name)} is not in the repository, so this build would fail, and what it holds was not checked. Add it, or correct the path.`;
      this.remarks.push({ ...warning('gitops-missing', pathOf(field.steps), message), spot: field.origin });
      this.isBroken = true;
    }
    return undefined;
  }

  skip(field: Field, what: string): void {
    this.gaps.push({ spot: field.origin, what });
  }

  /** Kustomize would stop here. That is certain only if all was read, and only our own kinds are built exactly. */
  fail(field: Field, message: string, target?: Resource): void {
    const report = this.isWhole && (!target || isOurs(target)) ? error : warning;
    this.remarks.push({ ...report('gitops-build', Path.root, message), spot: field.origin });
  }
}

export function isKustomizationFile(file: string): boolean {
  return KUSTOMIZATION_FILES.includes(file.slice(file.lastIndexOf('/') + 1));
}
