/** Upstream's tests for the kinds of value that only an interpreter or its libraries make. */
#ifndef ARK_PANDA_ABSENT_KINDS_H
#define ARK_PANDA_ABSENT_KINDS_H

#include "local.h"

namespace panda::detail {

class AbsentKinds {
public:
    static bool IsArgumentsObject(const EcmaVM *) { return false; }
    static bool IsArrayList(const EcmaVM *) { return false; }
    static bool IsAsyncFunction(const EcmaVM *) { return false; }
    static bool IsAsyncGeneratorFunction(const EcmaVM *) { return false; }
    static bool IsAsyncGeneratorObject(const EcmaVM *) { return false; }
    static bool IsConcurrentFunction(const EcmaVM *) { return false; }
    static bool IsDeque(const EcmaVM *) { return false; }
    static bool IsGeneratorFunction(const EcmaVM *) { return false; }
    static bool IsGeneratorObject(const EcmaVM *) { return false; }
    static bool IsHashMap(const EcmaVM *) { return false; }
    static bool IsHashSet(const EcmaVM *) { return false; }
    static bool IsJSCollator(const EcmaVM *) { return false; }
    static bool IsJSDateTimeFormat(const EcmaVM *) { return false; }
    static bool IsJSIntl(const EcmaVM *) { return false; }
    static bool IsJSListFormat(const EcmaVM *) { return false; }
    static bool IsJSLocale(const EcmaVM *) { return false; }
    static bool IsJSNumberFormat(const EcmaVM *) { return false; }
    static bool IsJSPluralRules(const EcmaVM *) { return false; }
    static bool IsJSRelativeTimeFormat(const EcmaVM *) { return false; }
    static bool IsLightWeightMap(const EcmaVM *) { return false; }
    static bool IsLightWeightSet(const EcmaVM *) { return false; }
    static bool IsLinkedList(const EcmaVM *) { return false; }
    static bool IsLinkedListIterator(const EcmaVM *) { return false; }
    static bool IsList(const EcmaVM *) { return false; }
    static bool IsModuleNamespaceObject(const EcmaVM *) { return false; }
    static bool IsPlainArray(const EcmaVM *) { return false; }
    static bool IsProxy(const EcmaVM *) { return false; }
    static bool IsQueue(const EcmaVM *) { return false; }
    static bool IsStack(const EcmaVM *) { return false; }
    static bool IsStringIterator(const EcmaVM *) { return false; }
    static bool IsTreeMap(const EcmaVM *) { return false; }
    static bool IsTreeSet(const EcmaVM *) { return false; }
    static bool IsVector(const EcmaVM *) { return false; }
    static bool IsWeakRef(const EcmaVM *) { return false; }
    /** ECMAScript's, not SendableArrayBuffer. */
    static bool IsSharedArrayBuffer(const EcmaVM *) { return false; }
};

} // namespace panda::detail

#endif
