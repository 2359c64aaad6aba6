/** The attribute bits that place a member of a Sendable class. With none, it goes on the prototype.
 */
#ifndef ARK_NATIVE_ENGINE_NATIVE_PROPERTY_H
#define ARK_NATIVE_ENGINE_NATIVE_PROPERTY_H

#define NATIVE_DEFAULT 0
#define NATIVE_WRITABLE 1
#define NATIVE_ENUMERABLE 2
#define NATIVE_CONFIGURABLE 4
#define NATIVE_DEFAULT_METHOD 5
#define NATIVE_DEFAULT_PROPERTY 7
/** A field of each instance, typed after the descriptor's value. It starts as `undefined`. */
#define NATIVE_INSTANCE 512
/** A property of the class itself. */
#define NATIVE_STATIC 1024
/** A field of each instance that holds a shared object or null. */
#define NATIVE_INSTANCE_OBJECT 2048
/** A field of each instance that holds any sendable value. */
#define NATIVE_INSTANCE_GENERIC 4096

#endif
