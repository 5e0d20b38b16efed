import { tool } from '../tools/tools.ts';

export const prepare = () => tool('csi-sanity');
