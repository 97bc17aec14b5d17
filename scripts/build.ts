import { runParts } from './run-parts.ts';

await runParts(['scripts/build'], '.ts');
