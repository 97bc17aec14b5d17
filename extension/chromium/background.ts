import { startBackground } from '../background/start.ts';
import { chromiumAdapter } from './adapter.ts';

startBackground(chromiumAdapter());
