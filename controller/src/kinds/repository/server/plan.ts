// kopia's web UI: a chore of the repository planner.
import { finalizers } from '@kopiur/shared/names';
import { openRepository } from '../../../jobs/gate/access.ts';
import { prepareMover } from '../../../jobs/gate/mover.ts';
import { homeNamespace } from '../../../jobs/gate/tenancy.ts';
import type { RepositoryDraft } from '../../../model/connect.ts';
import { type Outcome, ready, stalled, waiting } from '../../../pass/conditions.ts';
import { Plan } from '../../../pass/plan.ts';
import { isOutcome, specProblem } from '../../../pass/steps.ts';
import { applyDeployment, applyService, removeObjects } from './apply.ts';
import { deploymentOf, serviceOf } from './objects.ts';
import { bringCredentials, provideLogin } from './secrets.ts';
import { belongsTo, type Site, siteOf, statusOf } from './site.ts';

const SERVER_READY = 'ServerReady';

export async function keepServer(draft: RepositoryDraft): Promise<void> {
  const { round, object: repository, status } = draft;
  const site = repository.metadata.deletionTimestamp ? undefined : siteOf(repository);
  if (site && (await specProblem(repository))) return;
  const enabled = round.settings.features.kopiaUi;
  const previous = status.server?.namespace;
  // Without the feature the operator may not even look at them. They go with their owner.
  if (enabled && previous !== undefined && previous !== site?.namespace) {
    await removeObjects(draft, previous);
    status.server = undefined;
  }
  if (!site) {
    if (enabled) status.server = undefined;
    draft.removeCondition(SERVER_READY);
    draft.removeFinalizer(repository, finalizers.serverCleanup);
    return;
  }
  const { state, reason, message, event } = enabled ? await runServer(draft, site) : FEATURE_OFF;
  draft.setCondition(SERVER_READY, state === 'ready', reason, message, event);
}

const FEATURE_OFF = stalled(
  'ServerFeatureDisabled',
  'The operator may not run web UIs. Set the chart value features.kopiaUi.enabled, or remove spec.server.',
);

async function runServer(draft: RepositoryDraft, site: Site): Promise<Outcome> {
  const { round, object: repository, status } = draft;
  const { namespace, server } = site;
  // One that runs is kept in step in every phase, so that an outage never keeps an old login alive.
  if (status.phase !== 'Ready' && !status.server) {
    return waiting('WaitingForRepository', 'The web UI starts once the repository is Ready.');
  }
  if (await stopIfAccessChanged(draft, site))
    return waiting('ServerStarting', 'The server restarts with its new settings.');
  const { securityContext, podSecurityContext, resources } = server;
  const recipes = [{ securityContext, podSecurityContext, resources }];
  const mover =
    (await requireSharedVolume(draft, site)) ??
    (await prepareMover(new Plan(round), { repository, namespace, recipes }));
  if (isOutcome(mover)) return mover;
  const request = { repository, namespace: homeNamespace(round, repository), mover, readOnly: site.readOnly };
  const opened = await openRepository(new Plan(round), request);
  if (isOutcome(opened)) return opened;

  if (repository.kind === 'ClusterRepository') draft.addFinalizer(repository, finalizers.serverCleanup);
  status.server = statusOf(site);
  const login = await provideLogin(draft, site);
  if (isOutcome(login)) return login;
  const access = await bringCredentials(draft, site, {
    ...opened,
    connection: { ...opened.connection, uniqueId: status.uniqueId },
  });
  if (isOutcome(access)) return access;
  const deployment = await applyDeployment(draft, deploymentOf(round.settings, site, { mover, access, login }));
  if (isOutcome(deployment)) return deployment;
  return (await applyService(draft, serviceOf(site))) ?? (deployment.available ? serving(site) : starting(site));
}

/** If the new settings cannot start, the old server must not go on writable, or with the old kind of login. */
async function stopIfAccessChanged(draft: RepositoryDraft, site: Site): Promise<boolean> {
  const [shown, wanted] = [draft.status.server, statusOf(site)];
  if (!shown || (shown.authMode === wanted.authMode && Boolean(shown.readOnly) === wanted.readOnly)) return false;
  const running = await draft.round.view.get('Deployment', site.name, site.namespace);
  if (running && belongsTo(running, site.repository)) draft.delete(running);
  draft.status.server = wanted;
  return true;
}

/** The server holds the volume for good, so the movers must be able to mount it beside it. */
async function requireSharedVolume(
  { round, object }: RepositoryDraft,
  { namespace }: Site,
): Promise<Outcome | undefined> {
  const { backend } = object.spec;
  const volume = 'filesystem' in backend ? backend.filesystem.volume : undefined;
  if (!volume || 'nfs' in volume) return undefined;
  const claim = await round.view.get('PersistentVolumeClaim', volume.pvc.name, namespace);
  if (claim?.spec?.accessModes?.includes('ReadWriteMany')) return undefined;
  return stalled(
    'ServerNeedsSharedVolume',
    `The web UI would keep movers from mounting the repository, unless claim ${namespace}/${volume.pvc.name} exists and is ReadWriteMany. Use such a claim or NFS, or remove spec.server.`,
  );
}

function starting({ name, namespace }: Site): Outcome {
  return waiting(
    'ServerStarting',
    `Deployment ${namespace}/${name} has no ready pod. Its pod's log and Events say why.`,
  );
}

function serving(site: Site): Outcome {
  const { name, namespace, port } = site;
  if (site.auth.type !== 'insecure')
    return ready('ServerAvailable', `The web UI is at http://${statusOf(site).endpoint}.`);
  return ready(
    'ServerLoopbackOnly',
    `kopia serves no network without a login, so the Service does not answer. Use: kubectl -n ${namespace} port-forward service/${name} ${port}`,
    { event: 'Warning' },
  );
}
