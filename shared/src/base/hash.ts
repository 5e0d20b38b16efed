// Names and jitter must come out exactly as the Rust operator's do, or a take-over would repeat work.

const encoder = new TextEncoder();

/** 64-bit FNV-1a. */
export function fnv(input: string | Uint8Array): bigint {
  let hash = 0xcbf29ce484222325n;
  for (const byte of typeof input === 'string' ? encoder.encode(input) : input) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash;
}

/** The low 32 bits of the hash, as 8 hex digits. */
export function h8(text: string): string {
  return BigInt.asUintN(32, fnv(text)).toString(16).padStart(8, '0');
}

/** A name that fits 63 characters and stays unique. */
export function cap(name: string): string {
  return shorten(name, 63);
}

/** Kubernetes 1.37 may derive `<job>-pgt-0` from a Job's name, and that must fit 63 characters. */
export const MAX_JOB_NAME = 57;

export function capJob(name: string): string {
  return shorten(name, MAX_JOB_NAME);
}

function shorten(name: string, length: number): string {
  if (name.length <= length) return name;
  return `${clip(name, length - 17)}-${fnv(name).toString(16).padStart(16, '0')}`;
}

/** The start of a name, still ending in a letter or digit. */
export function clip(name: string, length: number): string {
  return name.slice(0, length).replace(/[-.]+$/, '');
}
