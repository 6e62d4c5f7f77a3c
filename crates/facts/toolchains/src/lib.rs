//! How each package manager fetches, installs and tests.
