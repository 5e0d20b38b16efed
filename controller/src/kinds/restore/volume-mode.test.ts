import { GROUP } from '@kopiur/shared/resources';
import { describe, expect, it } from 'vitest';
import { backup } from '../../testing/history.ts';
import { boundClaim } from '../../testing/objects.ts';
import { populatedClaim, RestoreWorld, stored } from './testing/world.ts';

const BLOCK = { volumeMode: 'Block' };
const recorded = (rest) => ({ recorded: { schema: 1, src: 'defaults', ...rest } });
const ofDevice = () => backup('a', undefined, { status: recorded(BLOCK) });
const ofFiles = () => backup('a', undefined, { status: recorded({}) });
const source = { snapshotRef: { name: 'a' } };
const inPlace = { source, target: { pvcRef: { name: 'data' } } };
const selection = { paths: ['kopiur-block-device.img'] };
const create = (volumeMode) => ({ source, target: { pvc: { name: 'data', capacity: '1Gi', volumeMode } } });

describe('the backup of a block device', () => {
  it('gets a new claim that is a device, which the mover can open', async () => {
    const world = await RestoreWorld.start({ source }, [ofDevice()]);
    expect(world.get('PersistentVolumeClaim', 'data').spec).toMatchObject(BLOCK);
    const { containers, securityContext } = world.get('Job', 'back').spec.template.spec;
    expect(world.order('back')).toMatchObject({ device: true, targetPath: containers[0].volumeDevices[0].devicePath });
    expect(securityContext.supplementalGroups).toEqual([6]);
  });

  it('gets a file system if its image is selected', async () => {
    const world = await RestoreWorld.start({ source, selection }, [ofDevice()]);
    expect(world.get('PersistentVolumeClaim', 'data').spec.volumeMode).toBeUndefined();
    expect(world.order('back').device).toBeUndefined();
  });

  it('fills the prime of a claim that is a device', async () => {
    const world = await RestoreWorld.start({ target: { populator: {} } }, [populatedClaim('data', BLOCK)]);
    await world.answer(stored('k1', recorded(BLOCK)));
    expect(world.order(world.open('restore')[0].metadata.name).device).toBe(true);
  });

  it('waits for a claim that is missing, whatever mode that will have', async () => {
    const world = await RestoreWorld.start(inPlace, [ofDevice()]);
    expect(world.state).toBe('Pending/MissingDependency');
  });
});

describe('a claim of the other mode', () => {
  it.each([
    ['is of a block device', inPlace, () => [ofDevice(), boundClaim()]],
    ['is of a block device', create('Filesystem'), () => [ofDevice()]],
    ['holds files', inPlace, () => [ofFiles(), boundClaim('data', BLOCK)]],
    ['holds files', create('Block'), () => [ofFiles()]],
    ['exists as Filesystem', create('Block'), () => [ofFiles(), boundClaim()]],
    ['Remove spec.selection', { ...inPlace, selection }, () => [ofDevice(), boundClaim('data', BLOCK)]],
  ])('is refused before any Job: %s', async (text, spec, objects) => {
    const world = await RestoreWorld.start(spec, objects());
    expect([world.state, world.all('Job')]).toEqual(['Pending/VolumeModeMismatch', []]);
    expect(world.said()).toContain(text);
  });

  it('is not filled by a populator', async () => {
    const world = await RestoreWorld.start({ target: { populator: {} } }, [populatedClaim()]);
    await world.answer(stored('k1', recorded(BLOCK)));
    expect([world.status.claims.data.reason, world.open('restore')]).toEqual(['VolumeModeMismatch', []]);
  });
});

describe('a device that exists', () => {
  async function seen(what) {
    const world = await RestoreWorld.start(inPlace, [ofDevice(), boundClaim('data', BLOCK)]);
    expect(world.order('back').look).toBe('only');
    const failure = { kopiaErrorClass: 'InvalidSpec', message: what, retryRecommended: false, op: `look: ${what}` };
    await world.endRestores({ ok: false, failure });
    world.collectGarbage();
    await world.pass();
    return world;
  }

  it('is written if it is empty', async () => {
    expect((await seen('empty')).order('back').look).toBeUndefined();
  });

  it('is not written over until the user says so, though no app has it', async () => {
    const world = await seen('data');
    expect([world.state, world.all('Job')]).toEqual(['Pending/TargetExists', []]);
    world.edit('Restore', 'back', { metadata: { annotations: { [`${GROUP}/allow-overwrite`]: 'true' } } });
    await world.pass();
    expect(world.order('back').look).toBe('first');
  });
});
