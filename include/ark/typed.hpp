/**
 * The typed C++ layer: classes that are declared once, for C++ and for Python. It is C++17, and
 * needs only `libark_jsruntime`. `ark/python.hpp` adds what needs Python's headers.
 */
#ifndef ARK_TYPED_HPP
#define ARK_TYPED_HPP

#include "typed/array.hpp"
#include "typed/channel.hpp"
#include "typed/definition.hpp"
#include "typed/function.hpp"
#include "typed/lock.hpp"
#include "typed/map.hpp"
#include "typed/module.hpp"

#endif
