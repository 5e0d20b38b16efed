const QUANTITY = /^([+-]?)(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

export const MIB = 2 ** 20;

/** `digits` times ten to the `exponent`. */
interface Exact {
  digits: bigint;
  exponent: number;
}

function parseExact(quantity: string | number): Exact | undefined {
  const match = QUANTITY.exec(String(quantity));
  if (!match) return undefined;
  const [, sign, whole, fraction = '', binary, decimal = '', exponent = '0'] = match;
  const scale = binary ? 1024n ** BigInt('KMGTPE'.indexOf(binary) + 1) : 1n;
  return {
    digits: BigInt(`${sign}${whole}${fraction}`) * scale,
    exponent: (POWERS_OF_TEN[decimal] ?? Number(exponent)) - fraction.length,
  };
}

/**
 * The value of a Kubernetes quantity, in bytes for a size.
 *
 * @example
 * parseQuantity('1.5Ki'); // 1536
 */
export function parseQuantity(quantity: string | number): number | undefined {
  // Nearly all are of this form, which needs no BigInt.
  const [, whole, unit] = /^(\d{1,6})([KMG])i$/.exec(String(quantity)) ?? [];
  if (unit) return Number(whole) * 1024 ** ('KMG'.indexOf(unit) + 1);
  const exact = parseExact(quantity);
  return exact && Number(`${exact.digits}e${exact.exponent}`);
}

/**
 * Whether one quantity is larger than another, without rounding. False if either does not parse.
 *
 * @example
 * quantityExceeds('1Gi', '1G'); // true
 */
export function quantityExceeds(quantity: string | number, limit: string | number): boolean {
  const [left, right] = [parseExact(quantity), parseExact(limit)];
  if (!left || !right) return false;
  const unit = Math.min(left.exponent, right.exponent);
  const scaled = ({ digits, exponent }: Exact): bigint => digits * 10n ** BigInt(exponent - unit);
  return scaled(left) > scaled(right);
}

/** A size for people, such as `1.5 GiB`. */
export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}
