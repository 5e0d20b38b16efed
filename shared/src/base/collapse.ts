export interface Size {
  files: number;
  bytes: number;
}

const FACTOR = 10;

/** Whether a backup holds under a tenth of the files and of the bytes of the one before it. Never with a NaN. */
export function isCollapse(before: Size, after: Size): boolean {
  return after.files * FACTOR < before.files && after.bytes * FACTOR < before.bytes;
}
