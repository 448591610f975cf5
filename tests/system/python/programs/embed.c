/* A Python whose interpreter is in the shared library. */
#include <stdlib.h>

int Py_BytesMain(int count, char **arguments);

#ifndef HOME
#define HOME "/usr"
#endif

int main(int count, char **arguments)
{
    setenv("PYTHONHOME", HOME, 1);
    return Py_BytesMain(count, arguments);
}
