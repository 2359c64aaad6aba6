/** `jsnapi_expo.h`, and `JSON`. */
#ifndef ARK_JSNAPI_H
#define ARK_JSNAPI_H

#include "ark/ason.h"
#include "jsnapi_expo.h"

namespace panda {

class JSON {
public:
    /** Builds local objects. */
    static Local<JSValueRef> Parse(const EcmaVM *vm, Local<StringRef> text) {
        ark_ason_parse_options options{};
        options.return_type = ark_ason_return_local;
        return detail::Make(vm, ark_ason_parse_string, text, &options);
    }
    /** Gives `undefined` for a value that JSON leaves out. */
    static Local<JSValueRef> Stringify(const EcmaVM *vm, Local<JSValueRef> value) {
        ark_ason_stringify_options options{};
        options.dialect = ark_ason_dialect_json;
        return detail::Make(vm, ark_ason_stringify, value, &options);
    }
};

} // namespace panda

#endif
