export interface Size {
  files: number;
  bytes: number;
}

const FACTOR = 10;
/** A single file that was smaller held too little for its size to tell anything. */
const MIN_SINGLE_FILE_BYTES = 4096;

/**
 * Whether a backup holds under a tenth of the files and of the bytes of the one before it. Never with a NaN.
 * A dump is always one file, so there the bytes alone decide.
 */
export function isCollapse(before: Size, after: Size): boolean {
  const isOneFile = before.files === 1 && after.files === 1 && before.bytes >= MIN_SINGLE_FILE_BYTES;
  return (isOneFile || after.files * FACTOR < before.files) && after.bytes * FACTOR < before.bytes;
}
