#pragma once

/* Marks a function that every sample or write runs. The linker puts them side by side: a sample
 * finds the processor's caches cold, and pays for each page of code that it touches. */
#define HOT __attribute__((hot))
