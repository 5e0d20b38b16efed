import { expect, it } from 'vitest';
import { forEach } from '../../pass/planner.ts';
import { policy } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { reportExtraArgs } from './kopia-args.ts';

it('says what becomes of each refused argument of a stored list, until it is mended', async () => {
  const world = new World([forEach('SnapshotPolicy', async (draft) => reportExtraArgs(draft))]);
  const unsupported = (name) => world.condition('SnapshotPolicy', name, 'UnsupportedKopiaArgs');
  world.add(policy({ extraArgs: ['--max-file-size=1000', '@shop', '--add-ignore=*.log', '--password', 'hunter2'] }));
  await world.pass();
  await world.pass();
  expect(unsupported('app')).toBe('True/ExtraArgsRefused');
  const { message } = world.get('SnapshotPolicy', 'app').status.conditions.find(({ status }) => status === 'True');
  expect(message).toMatch(/"@shop" \(dropped\).*"--add-ignore" \(still applied\).*spec\.files.*"--password"/);
  expect(message).not.toMatch(/max-file-size|hunter2/);
  expect(world.events()).toHaveLength(1);

  world.edit('SnapshotPolicy', 'app', { spec: { extraArgs: ['--max-file-size=1000'] } });
  await world.pass();
  expect(unsupported('app')).toBe('False/ExtraArgsSupported');
});
