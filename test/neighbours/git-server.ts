// A git repository that a test commits to, served over git's HTTP protocol.
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import path from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { clusterPath } from '../cluster/layout.ts';
import { LOOPBACK } from '../tools/daemon.ts';

export async function serveGit(s) {
  const folder = await mkdtemp(clusterPath('git-'));
  const git = execa({ cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, extendEnv: false });
  await git`git init --initial-branch=main`;

  const server = createServer((request, response) => {
    const isGreeting = request.method === 'GET';
    response.setHeader('content-type', `application/x-git-upload-pack-${isGreeting ? 'advertisement' : 'result'}`);
    if (isGreeting) response.write('001e# service=git-upload-pack\n0000');
    const options = { input: request, buffer: false, reject: false };
    git(options)`git upload-pack --stateless-rpc ${isGreeting ? ['--advertise-refs'] : []} .`.stdout.pipe(response);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  s.cleanup(() => server.close());

  return {
    url: `http://${LOOPBACK}:${server.address().port}/cluster.git`,
    /** `files` maps a path to the objects in it, or to `null` to remove it. Resolves to the commit's id. */
    async commit(message, files) {
      for (const [name, objects] of Object.entries(files)) {
        const file = path.join(folder, name);
        await mkdir(path.dirname(file), { recursive: true });
        if (objects)
          await writeFile(
            file,
            objects.map((object) => `---\n${stringify(object, { aliasDuplicateObjects: false })}`).join(''),
          );
        else await rm(file, { recursive: true });
      }
      await git`git add --all`;
      await git`git -c user.name=test -c user.email=test@example.com commit --message ${message}`;
      return (await git`git rev-parse HEAD`).stdout;
    },
  };
}
