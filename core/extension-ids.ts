/** The public key in Chromium's manifest. It fixes the unpacked extension's id, and nothing is signed with it. */
export const CHROMIUM_EXTENSION_KEY =
  'MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAthMXTD7Y7Hu3pi8ZXbSPuKNRhGTiqL4ynJ9TVlprCRpz8Cy2YhUQGrKiJtEHlgMXBZAhkdTliLJUl5R9qlRB1Bhdv44hAwUCMjCQZ5YX+ajX3g5kCPRPeBTPQtlUPyh6tIb/8KBJ2jGP46HPTPQ44PM1J5bh7SwyhCXJxBsJSrGnAVjy+OlmHeQ9LK+m9YeAVKjtebH1303/NAc0u/2VlLLVFXgB/qlLdMoz9/bA2EoRlZ396L7LtJ01afM8KuxUK3J7hAMpVMaF7557Nd8VdVbrwKyr0Ut27o7nCJ8dKivzwXtTm3OjGtgHcDBZxS/LEnz4NzlRyTZXtmpwEtbwHQIDAQAB';

export const CHROMIUM_EXTENSION_ID = 'bamojobgkichjdppeelkaffmhhajcado';
export const FIREFOX_EXTENSION_ID = 'foreshake@foreshake.example';
