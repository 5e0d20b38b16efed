// The web UI's login, and its copies of a ClusterRepository's Secrets.
import { randomBytes } from 'node:crypto';
import { LOGIN_ENV } from '@kopiur/shared/mover/serve';
import { secretValue } from '../../../jobs/gate/secrets.ts';
import type { Access } from '../../../jobs/pod/access.ts';
import type { EnvVar, Secret, Unsaved } from '../../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../../pass/conditions.ts';
import { mergePatch } from '../../../pass/merge-patch.ts';
import type { Plan } from '../../../pass/plan.ts';
import { belongsTo, envelopeOf, generatedSecretName, nameTaken, type Site } from './site.ts';

/** Both are empty if there is no login. */
export interface Login {
  env: EnvVar[];
  secrets: Secret[];
}

export async function provideLogin(plan: Plan, site: Site): Promise<Login | Outcome> {
  const { auth, namespace } = site;
  switch (auth.type) {
    case 'insecure':
      return { env: [], secrets: [] };
    case 'secretRef': {
      const { name, usernameKey, passwordKey } = auth.value;
      return loginFrom(
        await plan.round.view.get('Secret', name, namespace),
        `${namespace}/${name}`,
        usernameKey,
        passwordKey,
      );
    }
    case 'generate':
      return generateLogin(plan, site, auth.value.username || 'kopia');
  }
}

/** The password is made once and never changed. */
async function generateLogin(plan: Plan, site: Site, username: string): Promise<Login | Outcome> {
  const name = generatedSecretName(site);
  const existing = await plan.round.view.get('Secret', name, site.namespace);
  if (existing && !belongsTo(existing, site.repository)) return nameTaken(existing);
  if (existing && secretValue(existing, 'username') === username) {
    return loginFrom(existing, `${site.namespace}/${name}`, 'username', 'password');
  }
  if (existing) plan.patch(existing, { data: { username: base64(username) } });
  else {
    const data = { username: base64(username), password: base64(randomBytes(24).toString('base64url')) };
    const secret: Unsaved<Secret> = { ...envelopeOf(site, 'Secret', name), data };
    plan.create(secret);
  }
  return waiting('ServerStarting', 'The login is being made.');
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

function loginFrom(
  secret: Secret | undefined,
  where: string,
  usernameKey: string,
  passwordKey: string,
): Login | Outcome {
  if (!secret || ![usernameKey, passwordKey].every((key) => secretValue(secret, key)?.trim())) {
    return stalled(
      'MissingLoginSecret',
      `The web UI's login must be in Secret ${where}, under ${usernameKey} and ${passwordKey}. Put it there.`,
    );
  }
  const variable = (name: string, key: string): EnvVar => ({
    name,
    valueFrom: { secretKeyRef: { name: secret.metadata.name, key } },
  });
  return {
    env: [variable(LOGIN_ENV.username, usernameKey), variable(LOGIN_ENV.password, passwordKey)],
    secrets: [secret],
  };
}

/** The same access from the server's namespace. A Secret that is elsewhere is copied, with only the keys in use. */
export async function bringCredentials(plan: Plan, site: Site, access: Access): Promise<Access | Outcome> {
  const env = structuredClone(access.env);
  const references = env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []);
  const foreign = access.secrets.filter(({ metadata }) => metadata.namespace !== site.namespace);
  for (const [index, source] of foreign.entries()) {
    const name = `${site.name}-creds-${index}`;
    const used = references.filter((reference) => reference.name === source.metadata.name);
    const data = Object.fromEntries(
      Object.entries(source.data ?? {}).filter(([key]) => used.some((each) => each.key === key)),
    );
    const existing = await plan.round.view.get('Secret', name, site.namespace);
    if (existing && !belongsTo(existing, site.repository)) return nameTaken(existing);
    const drift = existing && mergePatch(existing.data ?? {}, data);
    const copy: Unsaved<Secret> = { ...envelopeOf(site, 'Secret', name), data };
    if (!existing) plan.create(copy);
    else if (drift) plan.patch(existing, { data: drift });
    for (const reference of used) reference.name = name;
  }
  return { ...access, env };
}
