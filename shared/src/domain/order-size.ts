// How much a mover's order can hold. It is apart from the protocol, so that admission need not load that.
import { byteLength } from '../base/text.ts';

export const ORDER_ENV = 'KOPIUR_ORDER';
/** Linux allows 128 KiB for one variable, its name included. */
export const MAX_ORDER_BYTES = 128 * 1024 - ORDER_ENV.length - 2;

/** JSON without a `$`, which the kubelet would rewrite. */
export function orderText(value: unknown): string {
  return JSON.stringify(value).replaceAll('$', '\\u0024');
}

/** What a value takes of an order's room, with the comma after it. */
export function bytesInOrder(value: unknown): number {
  return byteLength(orderText(value)) + 1;
}
