"""The explainers that come with duckrabbit, described without importing any."""

from typing import Literal, NamedTuple


class Entry(NamedTuple):
    kind: Literal["built-in", "concept", "adapted", "contrastive", "control"]
    place: str
    description: str
    citation: str = ""

    @property
    def reference(self) -> str:
        return f"{__package__}.methods.{self.place}"


_GRADCAM = (
    "Selvaraju et al. Grad-CAM: Visual Explanations from Deep Networks via Gradient-based "
    "Localization. ICCV 2017."
)
_OCCLUSION = "Zeiler and Fergus. Visualizing and Understanding Convolutional Networks. ECCV 2014."

REGISTRY = {
    "gradcam": Entry(
        "built-in",
        "gradcam:GradCAM",
        "Grad-CAM, with pytorch-grad-cam's maps",
        _GRADCAM,
    ),
    "integrated-gradients": Entry(
        "built-in",
        "integrated_gradients:IntegratedGradients",
        "Integrated Gradients (Captum)",
        "Sundararajan, Taly and Yan. Axiomatic Attribution for Deep Networks. ICML 2017.",
    ),
    "lime": Entry(
        "built-in",
        "lime:Lime",
        "LIME on quickshift segments (lime)",
        'Ribeiro, Singh and Guestrin. "Why Should I Trust You?": Explaining the Predictions of '
        "Any Classifier. KDD 2016.",
    ),
    "pipnet": Entry(
        "built-in",
        "pipnet:PIPNet",
        "PIP-Net prototypes; fits a model of its own",
        "Nauta et al. PIP-Net: Patch-Based Intuitive Prototypes for Interpretable Image "
        "Classification. CVPR 2023.",
    ),
    "ace": Entry(
        "built-in",
        "ace:ACE",
        "ACE concepts, scored by TCAV; fits",
        "Ghorbani et al. Towards Automatic Concept-based Explanations. NeurIPS 2019.",
    ),
    "craft": Entry(
        "concept",
        "craft:CRAFT",
        "CRAFT concepts, scored by Sobol indices; fits",
        "Fel et al. CRAFT: Concept Recursive Activation FacTorization for Explainability. "
        "CVPR 2023.",
    ),
    "gaze-concepts": Entry(
        "concept",
        "gaze_concepts:GazeConcepts",
        "Small concepts that flip the model between two classes; fits",
    ),
    "gradcam-plus-plus": Entry(
        "adapted",
        "adapted.grad_cam:gradcam_plus_plus",
        "Grad-CAM++ (pytorch-grad-cam)",
        "Chattopadhay et al. Grad-CAM++: Generalized Gradient-Based Visual Explanations for Deep "
        "Convolutional Networks. WACV 2018.",
    ),
    "layercam": Entry(
        "adapted",
        "adapted.grad_cam:layercam",
        "LayerCAM at the last spatial layer (pytorch-grad-cam)",
        "Jiang et al. LayerCAM: Exploring Hierarchical Class Activation Maps for Localization. "
        "IEEE Transactions on Image Processing, 2021.",
    ),
    "finer-cam": Entry(
        "adapted",
        "adapted.grad_cam:finer_cam",
        "Finer-CAM, against the three nearest classes (pytorch-grad-cam)",
        "Zhang et al. Finer-CAM: Spotting the Difference Reveals Finer Details for Visual "
        "Explanation. CVPR 2025.",
    ),
    "saliency": Entry(
        "adapted",
        "adapted.captum:saliency",
        "The gradient's magnitude (Captum)",
        "Simonyan, Vedaldi and Zisserman. Deep Inside Convolutional Networks: Visualising Image "
        "Classification Models and Saliency Maps. ICLR workshop, 2014.",
    ),
    "smoothgrad": Entry(
        "adapted",
        "adapted.captum:smoothgrad",
        "SmoothGrad: saliency averaged over noisy copies (Captum)",
        "Smilkov et al. SmoothGrad: Removing Noise by Adding Noise. arXiv 1706.03825, 2017.",
    ),
    "gradient-shap": Entry(
        "adapted",
        "adapted.captum:gradient_shap",
        "GradientSHAP from the mean colour (Captum)",
        "Lundberg and Lee. A Unified Approach to Interpreting Model Predictions. NeurIPS 2017.",
    ),
    "guided-backprop": Entry(
        "adapted",
        "adapted.captum:guided_backprop",
        "Guided Backpropagation, signed (Captum)",
        "Springenberg et al. Striving for Simplicity: The All Convolutional Net. ICLR workshop, "
        "2015.",
    ),
    "occlusion": Entry(
        "adapted",
        "adapted.captum:occlusion",
        "Occlusion by a window a quarter of the side (Captum)",
        _OCCLUSION,
    ),
    "gradcam-contrast": Entry(
        "contrastive",
        "contrasted.gradcam:gradcam_contrast",
        "Grad-CAM, minus its map for the strongest other class",
        _GRADCAM,
    ),
    "occlusion-contrast": Entry(
        "contrastive",
        "contrasted.occlusion:occlusion_contrast",
        "Occlusion, minus its map for the strongest other class",
        _OCCLUSION,
    ),
    "random": Entry("control", "controls:Random", "Noise"),
    "center": Entry("control", "controls:Center", "A bump in the middle"),
    "edges": Entry("control", "controls:Edges", "The image's edges"),
    "oracle": Entry("control", "controls:Oracle", "The annotated box regions"),
    "outline": Entry("control", "controls:Outline", "Each animal's exact outline"),
}


def names(kind: str) -> list[str]:
    return [name for name, entry in REGISTRY.items() if entry.kind == kind]


CONTROLS = names("control")
ANNOTATED = ("oracle", "outline")
"""The controls whose maps are a suite's own regions."""
