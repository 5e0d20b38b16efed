export { prepare } from './flux.tools.ts';
