await import('./build.js');
