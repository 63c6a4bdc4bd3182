import pytest

from opgrid_adapter import OnCpu
from vendor_logs import tpu_mlir
from vendor_logs.placement import Node
from vendor_logs.tpu_mlir_listing import Listing


def chain(op):
    return [
        Node("before", "Conv", ("x", "w"), ("a",)),
        Node("middle", op, ("a",), ("b",)),
        Node("after", "Conv", ("b", "w"), ("y",)),
    ]


@pytest.mark.parametrize(
    ("name", "verdict", "says"),
    [
        ("sinh", "unsupported", "unimplemented tpu dialect! (Sinh 'b_Sinh')"),
        ("topk", "unsupported", "Not supported now (lib/Conversion/TopToTpu/CV18xx/TopK.cpp)"),
        ("gather", "unsupported", "Not support now. (lib/Conversion/TopToTpu/CV18xx/Gather.cpp)"),
        ("transpose", "unsupported", "order:(1,0,3,2), shape:(1,1,20,16) (TgPermuteKernel.cpp)"),
        ("padded_pool", "crash", "AvgPooling2d should be count_include_pad=true"),
    ],
)
def test_an_abort_is_a_refusal_only_if_it_names_a_limit(recorded, name, verdict, says):
    failure = tpu_mlir.failure("[!Error]: tpuc-opt", "", recorded(f"tpu_mlir/{name}"))
    assert failure.verdict == verdict
    assert says in str(failure)


def test_only_the_last_command_explains_a_failure(recorded):
    log = recorded("tpu_mlir/sinh") + recorded("tpu_mlir/padded_pool")
    assert tpu_mlir.failure("[!Error]: tpuc-opt", "", log).verdict == "crash"


def test_a_model_that_does_nothing_is_refused_for_its_context(recorded):
    failure = tpu_mlir.failure("[!Error]: tpuc-opt", "", recorded("tpu_mlir/identity"))
    assert failure.answer() == {"verdict": "unsupported", "refused_for": "context"}


def test_so_is_one_whose_output_comes_from_a_cast_that_it_removes(recorded):
    text, trace = "'operand output_0 not found'", recorded("tpu_mlir/cast.raised")
    assert tpu_mlir.failure(text, trace, "", ["output_0"]).answer()["refused_for"] == "context"
    assert tpu_mlir.failure(text, trace, "", ["y"]).verdict == "crash"


def test_an_assertion_without_a_text_is_quoted(recorded):
    failure = tpu_mlir.failure("", recorded("tpu_mlir/grid_sample.raised"), "")
    assert "Unsupported interpolation mode" in str(failure)


def test_the_importers_refusal_is_passed_on(recorded):
    text = "Op not support:{'Hardmax'}"
    failure = tpu_mlir.failure(text, recorded("tpu_mlir/hardmax.raised"), "")
    assert (failure.verdict, str(failure)) == ("unsupported", text)


def test_the_quantising_of_an_input_is_no_fallback(recorded):
    listing = Listing(recorded("tpu_mlir/grid_sample.listing"), chain("GridSample"))
    reason = "its grid_sampler layer is placed on the CPU"
    assert listing.on_cpu() == [OnCpu("middle", "GridSample", reason)]
    assert listing.cost("") == {"npu_partitions": 2, "memory_bytes": 464 + 384 + 1536}
    assert listing.output_shapes == [(1, 4, 6, 8)]


def test_the_estimate_is_the_tools_and_a_fused_layer_goes_by_its_last_node(recorded):
    listing = Listing(recorded("tpu_mlir/relu.listing"), chain("Relu"))
    profile = recorded("tpu_mlir/relu.profile")
    cost = listing.cost(profile)
    assert (cost["estimated_cycles"], cost["estimated_us"]) == (339, pytest.approx(0.339))
    cycles = {each.node: each.measures["estimated_cycles"] for each in listing.layers(profile)}
    assert cycles == {"xb_Relu_f16": 3, "middle": 12 + 4, "after": 12 + 3}


def test_a_profile_that_leaves_out_a_piece_gives_no_estimate(recorded):
    listing = Listing(recorded("tpu_mlir/nonzero.listing"), [])
    profile = recorded("tpu_mlir/nonzero.profile")
    assert "estimated_us" not in listing.cost(profile)
    assert listing.layers(profile) == []


def test_a_name_that_is_not_ascii_finds_its_node(recorded):
    text = recorded("tpu_mlir/grid_sample.listing").replace('"b_Grid', '"\\C3\\A9_1_Grid')
    listing = Listing(
        text, [Node("first", "Relu", (), ("é",)), Node("it", "GridSample", (), ("é_1",))]
    )
    assert [each.node for each in listing.on_cpu()] == ["it"]
