export function unlessEmpty<Block extends object>(block: Block): Block | undefined {
  return Object.values(block).some((value) => value !== undefined) ? block : undefined;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}
