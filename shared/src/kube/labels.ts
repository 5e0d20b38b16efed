// What the API server demands of names and labels.

const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const LABEL_TEXT = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

export const LABEL_RULE =
  'at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end';

export function isObjectName(name: string): boolean {
  return SUBDOMAIN.test(name);
}

export function isLabelValue(value: string): boolean {
  return value === '' || LABEL_TEXT.test(value);
}

/** The key of an annotation must pass this in lower case. */
export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return LABEL_TEXT.test(key.slice(slash + 1)) && (slash < 0 || isObjectName(key.slice(0, slash)));
}
