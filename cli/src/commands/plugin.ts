import type { Command } from 'commander';
import type { Io } from '../io.ts';

/** Declares the commands that operate a cluster. Each action imports its code when it runs. */
export function addPluginCommands(_program: Command, _io: Io): void {}
