"""The default networks with random weights, for testing arithmetic and devices with no download."""

import torch


def save_untrained(folder):
    """Returns each model's folder."""
    import timm
    import transformers
    from timm.models._hub import save_for_hf

    torch.manual_seed(0)
    sam = transformers.Sam2VideoModel(transformers.Sam2VideoConfig())
    torch.nn.init.normal_(sam.shared_image_embedding.positional_embedding)
    # It must see an object and prefer one reading, or trackers would have nothing to do and ties to break.
    sam.mask_decoder.pred_obj_score_head.proj_out.bias.data += 3
    sam.mask_decoder.iou_prediction_head.proj_out.bias.data += torch.arange(4)
    models = {
        "sam": sam,
        "detr": transformers.DetrForObjectDetection(transformers.DetrConfig(num_labels=91)),
        "dinov2": transformers.Dinov2Model(transformers.Dinov2Config(hidden_size=384, num_attention_heads=6)),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
    save_for_hf(timm.create_model("resnet18.a1_in1k"), folder / "resnet18", safe_serialization=True)
    return {name: folder / name for name in [*models, "resnet18"]}
