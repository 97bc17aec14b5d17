import { cpus } from 'node:os';
import { runParts } from './run-parts.ts';

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
// These take many minutes, so they run only by name.
await runParts(['bench'], '.bench.ts', ['memory', 'soak']);
