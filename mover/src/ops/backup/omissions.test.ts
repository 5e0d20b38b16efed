import { expect, it, vi } from 'vitest';
import { UploadLog } from '../../kopia/upload-log.ts';
import { omissionsOf } from './omissions.ts';

it('does without a count that cannot be made, and says so', async () => {
  const logger = { warn: vi.fn() };
  const omissions = await omissionsOf('/no/such/source', { maxFileSize: 1 }, new UploadLog(), logger);
  expect(omissions).toEqual({ excluded: { files: 0, dirs: 0 }, warnings: [] });
  expect(logger.warn).toHaveBeenCalledOnce();
});
