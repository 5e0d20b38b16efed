type Calendar = typeof import('@kopiur/shared/slots');

let loaded: Promise<Calendar> | undefined;

/** The calendar libraries are loaded only by a pass that has a slot to work out. */
export function calendar(): Promise<Calendar> {
  loaded ??= import('@kopiur/shared/slots');
  return loaded;
}
