def test_cub_never_passes_more_than_8_bytes_between_blocks_as_one_word(cc):
    """A wider word can be read half written, which made large scans wrong now and then."""
    source = """
        #include <cub/agent/single_pass_scan_operators.cuh>
        template <class> constexpr bool in_one_word = false;
        template <class T> constexpr bool in_one_word<cub::ScanTileState<T, true>> = true;
        template <class V, class K> constexpr bool in_one_word<cub::ReduceByKeyScanTileState<V, K, true>> = true;
        static_assert(in_one_word<cub::ScanTileState<int>>);
        static_assert(!in_one_word<cub::ScanTileState<long>> && !in_one_word<cub::ScanTileState<double>>);
        static_assert(!in_one_word<cub::ReduceByKeyScanTileState<float2, int>>);"""
    built = cc("-c", "state.cu", files={"state.cu": source})
    assert built.returncode == 0, built.stderr
