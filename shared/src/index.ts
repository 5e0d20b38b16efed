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
// Identity and tenancy
export { backendName, backendTargetKey } from './backend.ts';
// Grammars
export { type CelVariables, checkCel, evaluateCel } from './cel.ts';
export { type Cron, parseCron } from './cron.ts';
export { parseDuration } from './duration.ts';
// Validation
export { type Finding, hasErrors } from './finding.ts';
export { globMatcher } from './glob.ts';
export { formatIdentity, resolveIdentity, sourcePathOf } from './identity.ts';
export { identitySelector } from './identity-matcher.ts';
export { annotations, finalizers, labels } from './names.ts';
export { originOf } from './origin.ts';
export { Path } from './path.ts';
export { parseQuantity, quantityExceeds } from './quantity.ts';
export { type ClusterReader, type KubeObject, memoryReader, type ObjectMeta } from './reader.ts';
export { policyRepositories, repositoryKey } from './repository-key.ts';
export { API_VERSION, GROUP, type ResourceKind } from './resources.ts';
export { matchesSelector } from './selector.ts';
export { type CronSlot, nextSlot, type Recurrence } from './slots.ts';
export { admitsNamespace } from './tenancy.ts';
export { parseTimestamp } from './timestamp.ts';
export { isTimezone } from './timezone.ts';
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
