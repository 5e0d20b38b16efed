import { it } from 'vitest';
import { checkout, expectUsable } from './installing.ts';

it('installs from a git URL, validates, and exports typed libraries', () => expectUsable(`git+file://${checkout}`));
