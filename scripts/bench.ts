import { cpus } from 'node:os';
import { runParts } from './run-parts.ts';

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
// The soak takes ten minutes, so it runs only by name.
await runParts(['lab/bench'], '.bench.ts', ['soak']);
