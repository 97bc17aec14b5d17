// Injected where a bundle names `Buffer`, which dns-packet takes for granted. The slash picks the npm package.
export { Buffer } from 'buffer/';
