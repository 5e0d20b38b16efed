// The cluster has a PID namespace of its own, so only its processes can be seen from inside.
import { readdir, readFile } from 'node:fs/promises';

const read = (pid, file) => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');

/** The ids of the processes whose command line matches. */
export async function processes(pattern) {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const commands = await Promise.all(pids.map((pid) => read(pid, 'cmdline')));
  return pids.filter((_, index) => pattern.test(commands[index].replaceAll('\0', ' '))).map(Number);
}

/** A memory field of /proc/PID/status, in MiB. A process that has ended has 0. */
export async function memoryOf(pid, field) {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(await read(pid, 'status'))?.[1] ?? 0) / 1024;
}
