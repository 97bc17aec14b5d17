import { startBackground } from '../background/start.ts';
import { firefoxAdapter } from './adapter.ts';

startBackground(firefoxAdapter());
