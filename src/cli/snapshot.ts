import type { Command } from 'commander';

export function addSnapshotCommand(_program: Command): void {}
