import { isRecord } from '@kopiur/shared/record';
export function unlessEmpty<Block extends object>(block: Block): Block | undefined {
  return Object.values(block).some((value) => value !== undefined) ? block : undefined;
}

export function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}
