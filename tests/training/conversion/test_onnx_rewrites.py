import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from training.conversion import onnx_rewrites

CLASSIFIER = """
<ir_version: 8, opset_import: ["" : 17]>
classifier (float[N, 16] features) => (float[N, 8] probabilities, int64[N, 8] classes) {
    k = Constant<value_ints = [8]>()
    products = MatMul(features, kernel)
    logits = Add(products, bias)
    scores = Softmax(logits)
    probabilities, classes = TopK(scores, k)
}
"""


def run_classifier(model, features):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {"features": features})


@pytest.mark.parametrize(("class_count", "top_k_count"), [(100, 1), (2048, 2), (2051, 2)])
def test_block_search_finds_the_same_classes(class_count, top_k_count):
    rng = np.random.default_rng(0)
    kernel = rng.standard_normal((16, class_count), np.float32)
    kernel[:, -1] *= 4
    model = onnx.parser.parse_model(CLASSIFIER)
    model.graph.initializer.extend(
        [numpy_helper.from_array(kernel, "kernel"), numpy_helper.from_array(kernel[0], "bias")]
    )
    features = rng.standard_normal((300, 16), np.float32)
    expected_probabilities, expected_classes = run_classifier(model, features)

    onnx_rewrites._search_classes_by_block(model.graph)

    assert [node.op_type for node in model.graph.node].count("TopK") == top_k_count
    probabilities, classes = run_classifier(model, features)
    np.testing.assert_array_equal(classes, expected_classes)
    np.testing.assert_allclose(probabilities, expected_probabilities, rtol=1e-5)
    # The last class is certain, and every other probability underflows.
    _, classes = run_classifier(model, 1000 * kernel[:, -1:].T)
    assert classes.max() == class_count - 1
