/** One problem with one object. `code` is a rule id and `field` a JSON path such as `spec.sources[0].nfs.path`. */
export interface Finding {
  severity: 'error' | 'warning';
  code: string;
  field: string;
  /** What is wrong, why, and how to fix it. */
  message: string;
}
