/**
 * Every Python function and class that the extension looks up by name. A test imports each one, so
 * a rename on the Python side cannot break a path that runs rarely.
 */
#ifndef NAPI_PY_PYTHON_NAMES_H
#define NAPI_PY_PYTHON_NAMES_H

// clang-format off
#define NP_PYTHON_NAMES(NAME) \
    NAME(py_atexit_register, "atexit", "register") \
    NAME(py_give_way, "napi_py.jit._traits", "give_way") \
    NAME(py_traits_of, "napi_py.jit._traits", "traits_of") \
    NAME(py_is_monitored, "napi_py.jit._startup", "is_monitored") \
    NAME(py_links_for_host, "napi_py.jit._hosts", "links_for_host") \
    NAME(py_note_root, "napi_py.jit._startup", "note_root") \
    NAME(py_prepare_jit, "napi_py.jit._startup", "prepare") \
    NAME(py_start_from_cache, "napi_py.jit._startup", "start_from_cache") \
    NAME(py_visit, "napi_py.jit._startup", "visit") \
    NAME(py_Counter, "collections", "Counter") \
    NAME(py_defaultdict, "collections", "defaultdict") \
    NAME(py_deque, "collections", "deque") \
    NAME(py_Enum, "enum", "Enum") \
    NAME(py_items_before, "napi_py.jit._cursors", "items_before") \
    NAME(py_resume, "napi_py.jit._cursors", "resume") \
    NAME(py_resolve_name, "pkgutil", "resolve_name") \
    NAME(py_ZoneInfo, "zoneinfo", "ZoneInfo") \
    NAME(py_refuse_closed_vm, "napi_py._core.errors", "refuse_closed_vm") \
    NAME(py_emit, "napi_py._addons.hilog", "emit") \
    NAME(py_load, "napi_py._addons.loading", "load") \
    NAME(py_resolve, "napi_py._addons.stand_ins", "resolve") \
    NAME(py_LocalArray, "napi_py._addons.values", "LocalArray") \
    NAME(py_passable, "napi_py._addons.values", "passable") \
    NAME(py_SendableArray, "napi_py._containers.array", "SendableArray") \
    NAME(py_sorted_indices, "napi_py._containers.array", "sorted_indices") \
    NAME(py_BitVector, "napi_py._containers.bit_vector", "BitVector") \
    NAME(py_SendableArrayBuffer, "napi_py._containers.buffers", "SendableArrayBuffer") \
    NAME(py_TypedArray, "napi_py._containers.typed_arrays", "TypedArray") \
    NAME(py_Channel, "napi_py._sync.channel", "Channel") \
    NAME(py_shared_class, "napi_py._classes.definition", "shared_class") \
    NAME(py_keep_proxy, "napi_py._core.weak", "keep") \
    NAME(py_heapify, "napi_py._containers.heaps", "heapify") \
    NAME(py_list_heap_function, "napi_py._containers.heaps", "function_for_list") \
    NAME(py_refuse_restless_heap, "napi_py._containers.heaps", "refuse_restless") \
    NAME(py_add_defaults, "napi_py._graph.snapshot", "add_defaults") \
    NAME(py_is_lasting, "napi_py._graph.codecs", "is_lasting") \
    NAME(py_codec_of, "napi_py._graph.codecs", "codec_of") \
    NAME(py_decoder_of, "napi_py._graph.codecs", "decoder_of") \
    NAME(py_init_fields, "napi_py._containers.subclassing", "init_fields") \
    NAME(py_deepcopy, "napi_py._graph.copying", "deepcopy") \
    NAME(py_name_refused, "napi_py._graph.deep", "name_refused") \
    NAME(py_plain_binary, "napi_py._graph.deep", "plain_binary") \
    NAME(py_share, "napi_py._graph.deep", "share") \
    NAME(py_shareable, "napi_py._graph.deep", "shareable") \
    NAME(py_reduce_proxy, "napi_py._graph.snapshot", "reduce_proxy") \
    NAME(py_unpack_bits, "napi_py._graph.deep", "unpack_bits") \
    NAME(py_from_status, "napi_py._core.errors", "from_status") \
    NAME(py_from_thrown, "napi_py._core.errors", "from_thrown") \
    NAME(py_name_argument, "napi_py._core.errors", "name_argument") \
    NAME(py_name_thrower, "napi_py._core.errors", "name_thrower") \
    NAME(py_name_field, "napi_py._core.errors", "name_field") \
    NAME(py_refuse_abstract, "napi_py._core.errors", "refuse_abstract") \
    NAME(py_refuse_deletion, "napi_py._core.errors", "refuse_deletion") \
    NAME(py_refuse_foreign_env, "napi_py._core.errors", "refuse_foreign_env") \
    NAME(py_refuse_foreign_local, "napi_py._core.errors", "refuse_foreign_local") \
    NAME(py_refuse_pickle, "napi_py._core.errors", "refuse_pickle") \
    NAME(py_refuse_vanished, "napi_py._core.races", "refuse_vanished") \
    NAME(py_settle_race, "napi_py._core.races", "settle_race") \
    NAME(py_refuse_value, "napi_py._core.errors", "refuse_value") \
    NAME(py_to_thrown, "napi_py._core.errors", "to_thrown") \
    NAME(py_finish_coroutine, "napi_py._pool.functions", "finish_coroutine") \
    NAME(py_local_function, "napi_py._pool.functions", "local_function") \
    NAME(py_start_coroutine, "napi_py._pool.functions", "start_coroutine") \
    NAME(py_Condition, "napi_py._sync.locks", "Condition") \
    NAME(py_Lock, "napi_py._sync.locks", "Lock") \
    NAME(py_time_out_on, "napi_py._sync.locks", "time_out_on") \
    NAME(py_Promise, "napi_py._sync.loop", "Promise") \
    NAME(py_ConcurrentMap, "napi_py._containers.maps", "ConcurrentMap") \
    NAME(py_SendableMap, "napi_py._containers.maps", "SendableMap") \
    NAME(py_SendableSet, "napi_py._containers.sets", "SendableSet") \
    NAME(py_check_key, "napi_py._containers.keys", "check_key") \
    NAME(py_equal_key, "napi_py._containers.keys", "equal_key") \
    NAME(py_refuse_merge, "napi_py._containers.keys", "refuse_merge") \
    NAME(py_python_class, "napi_py._classes.mirror", "python_class") \
    NAME(py_ContainerIterator, "napi_py._native", "ContainerIterator") \
    NAME(py_LocalBuffer, "napi_py._native", "LocalBuffer") \
    NAME(py_await_visitors, "napi_py._native", "await_visitors") \
    NAME(py_copy, "napi_py._native", "copy") \
    NAME(py_PlainObject, "napi_py._core.objects", "PlainObject") \
    NAME(py_attribute_names, "napi_py._core.objects", "attribute_names") \
    NAME(py_describe, "napi_py._core.objects", "describe") \
    NAME(py_explain_refusal, "napi_py._core.objects", "explain_refusal") \
    NAME(py_call_with_keywords, "napi_py._pool.call", "call_with_keywords") \
    NAME(py_refuse_count, "napi_py._graph.snapshot", "refuse_count") \
    NAME(py_refuse_damage, "napi_py._graph.snapshot_values", "refuse_damage") \
    NAME(py_refuse_arguments, "napi_py._classes.signatures", "refuse_arguments") \
    NAME(py_typed_annotations, "napi_py._classes.signatures", "annotations_of") \
    NAME(py_typed_signature, "napi_py._classes.signatures", "signature_from") \
    NAME(py_do_nothing, "napi_py._core.values", "do_nothing") \
    NAME(py_from_words, "napi_py._core.values", "from_words") \
    NAME(py_magnitude_words, "napi_py._core.values", "magnitude_words") \
    NAME(py_can_be_interrupted, "napi_py._sync.waiting", "can_be_interrupted") \
    NAME(py_nap, "napi_py._sync.waiting", "nap") \
    NAME(py_threads_are_greenlets, "napi_py._sync.waiting", "threads_are_greenlets") \
    NAME(py_on_settled, "napi_py._sync.waiting", "on_settled") \
    NAME(py_time_out, "napi_py._sync.waiting", "time_out") \
    NAME(py_refuse_json_text, "napi_py.ason._errors", "refuse_text") \
    NAME(py_refuse_json_value, "napi_py.ason._errors", "refuse_value") \
    NAME(py_json_form_of, "napi_py.ason._values", "form_of") \
    NAME(py_json_twin, "napi_py.ason._values", "twin_of") \
    NAME(py_indentation, "napi_py.ason._output", "indentation") \
    NAME(py_compile_schema, "napi_py.ason._schema", "compile_schema")
// clang-format on

#define NP_NAME_CONSTANT(constant, module, attribute) constant,
typedef enum { py_no_name, NP_PYTHON_NAMES(NP_NAME_CONSTANT) py_name_count } np_name;

#endif
