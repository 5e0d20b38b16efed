/**
 * `kopiur-ts/shared`: the schemas, types and rules of the Kopiur API. It uses Web-standard APIs only.
 *
 * @example
 * import { admit, memoryReader } from 'kopiur-ts/shared';
 *
 * const { allowed, findings } = await admit({ object: policy }, memoryReader(manifests));
 *
 * @module
 */

// Schemas and types
export * from './api/index.ts';
export { type ParsedInput, parseInput, parseStored } from './api/parse.ts';
// Validation
export { type Finding, hasErrors } from './base/finding.ts';
export { Path } from './base/path.ts';
// Identity and tenancy
export { backendName, backendTargetKey } from './domain/backend.ts';
export { formatIdentity, resolveIdentity, sourcePathOf } from './domain/identity.ts';
export { identitySelector } from './domain/identity-matcher.ts';
export { originOf } from './domain/origin.ts';
export { policyRepositories, repositoryKey } from './domain/repository-key.ts';
export { type CronSlot, nextSlot, type Recurrence } from './domain/slots.ts';
export { admitsNamespace } from './domain/tenancy.ts';
// Grammars
export { type CelVariables, checkCel, evaluateCel } from './grammar/cel.ts';
export { type Cron, parseCron } from './grammar/cron.ts';
export { parseDuration } from './grammar/duration.ts';
export { globMatcher } from './grammar/glob.ts';
export { parseQuantity, quantityExceeds } from './grammar/quantity.ts';
export { parseTimestamp } from './grammar/timestamp.ts';
export { isTimezone } from './grammar/timezone.ts';
export { annotations, finalizers, labels } from './kube/names.ts';
export { type ClusterReader, type KubeObject, memoryReader, type ObjectMeta } from './kube/reader.ts';
export { API_VERSION, GROUP, type ResourceKind } from './kube/resources.ts';
export { matchesSelector } from './kube/selector.ts';
export { type AdmissionRequest, admit, layerOf, type Verdict } from './validate/admit.ts';
/**
 * Single rules, each a function that returns findings.
 *
 * @example
 * rules.cron('0 25 * * *', Path.spec.key('schedule', 'cron')); // [{ code: 'cron', field: 'spec.schedule.cron', ... }]
 */
export * as rules from './validate/index.ts';
export { rulesOf } from './validate/kinds.ts';
export { Lookups } from './validate/lookups.ts';
export { type KindRules, type Review, RULE_IDS, type RuleId } from './validate/rule.ts';
export { checkStored, findIdentityCollisions, type IdentityCollision } from './validate/stored.ts';
