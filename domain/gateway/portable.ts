// The console runs this file.

export const PORTABLE =
  'Lists only names of letters, digits, "_" and "-", and leaves out tools whose input schema is ' +
  'not valid JSON Schema. Model providers refuse a whole request for one such tool.';

export const ODD_CHARACTERS = /[^\w-]/gu;

export const isPortableName = (name: string) => name.search(ODD_CHARACTERS) < 0;
