import js from '@eslint/js';

const readable = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'readonly']));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 110 }],
      'max-lines': ['error', 600],
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      semi: 'error',
      // Users' text has to stay text.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
      ],
    },
  },
  // TypeScript knows the browser's names, and checks them.
  { files: ['src/report/web/**/*.js'], rules: { 'no-undef': 'off' } },
  {
    files: ['tests/**/*.js', 'bench/**/*.js'],
    languageOptions: {
      globals: readable(
        'console process document getComputedStyle innerHeight innerWidth performance ' +
          'requestAnimationFrame KeyboardEvent location history addEventListener URL HTMLAnchorElement',
      ),
    },
  },
];
