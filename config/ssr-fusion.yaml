# The ssr-fusion preset, for the node (params_file:=FILE) and for the offline commands.
# Copy this file, and uncomment what you change. The values shown are the defaults.
# Written by `make reference`.
/**:
  ros__parameters:
    tracker: ssr-fusion

    ## Configure and activate at start-up. Turn it off under a lifecycle manager.
    # autostart: true

    ## A target to start on the first image, as 'x,y,width,height' in pixels. Separate several with ';'.
    # initial_box: ''

    ## Whether to read the image topic itself or its /compressed twin. auto prefers raw where both are
    ## published. (auto, raw, compressed)
    # image_transport: auto

    ## QoS of the inputs. auto is reliable where the publisher offers it; best_effort suits a lossy radio
    ## link. (auto, reliable, best_effort)
    # reliability: auto

    ## Seconds without a usable image before every track is reported LOST. Raise it for slow cameras. (0.05 to
    ## 60)
    # frame_timeout: 0.5

    ## Further targets are refused. Each one costs a tracker's time and memory. (1 to 64)
    # max_targets: 8

    ## Larger images are skipped before they are decoded. (0.01 to 64)
    # max_megapixels: 16.0

    ## How old the image named by a box's stamp may be. (0.1 to 60)
    # buffer_seconds: 1.0

    ## The most memory that images and depth take in all queues; it wins over the age. (1 to 16384)
    # buffer_megabytes: 256

    ## The images are rectified: use the projection matrix of camera_info, and no distortion. A topic named
    ## image_rect, or image_rect_color and the like, is taken to be so anyway.
    # rectified: false

    ## The image is a stereo pair's second, and its frame_id is that camera's own, not the first camera's: do
    ## not add the baseline in camera_info to positions.
    # own_stereo_frame: false

    ## The most seconds between the stamps of an image and its depth. (0 to 1)
    # depth_tolerance: 0.05

    ## Seconds to wait for depth that follows its image, before the nearest one is used instead. (0 to 0.2)
    # depth_wait: 0.015

    ## Refuse depth whose frame_id is not the image's, since it is then most likely not aligned.
    # check_depth_frame: true

    ## The id of the followed target, which is on ~/position and ~/pose. Empty: the last one that a person
    ## started or replaced, and none once it is removed.
    # position_target: ''

    ## The tf frame of ~/states and ~/pose, such as odom. Its z must be up. Empty: the image's optical frame.
    # fixed_frame: ''

    ## Seconds for which an unseen target's state coasts in fixed_frame, even if its track is LOST sooner. (0
    ## to 3)
    # fixed_frame_coast: 1.5

    ## Seconds that ~/states waits for tf to reach the stamp of an image. (0 to 2)
    # transform_wait: 0.1

    ## Metres from the top to the bottom of a target, for its range where there is no depth. 0: unknown. (0 to
    ## 100)
    # target_height: 0.0

    ## By how many m/s a target's velocity typically changes in a second. The default suits a walker. (0.01 to
    ## 50)
    # target_speed_change: 0.4

    ## The FollowObject action of Nav2's following server, to have it drive after ~/pose. Empty: none.
    # follow_action: ''

    ## The class_id values of the detections to use, separated by commas. Empty: all.
    # detection_classes: ''

    ## The least score with which a detection starts or corrects a target. A lower one only confirms it. (0 to
    ## 1)
    # detection_score: 0.5

    ## Seconds unseen after which a detector's LOST target is removed. (0 to 3600)
    # retire_lost: 2.0

    ## Seconds after which a detector's target is removed if two or more messages had no match for it. (0.1 to
    ## 3600)
    # retire_undetected: 1.4

    ## The longest side of ~/debug/image/compressed, in pixels. (64 to 16384)
    # debug_jpeg_size: 640

    ## The most pictures a second on ~/debug/image/compressed. (0.1 to 240)
    # debug_jpeg_rate: 15.0

    ## The Mbit/s to which ~/debug/image/compressed keeps, by a JPEG quality between 10 and 75. (0.01 to
    ## 10000)
    # debug_jpeg_megabits: 3.5

    ## Side of the search region over the box's mean side. More follows faster motion, less precisely. (2 to
    ## 8)
    # engine.search_factor: 4.0

    ## A smaller search region is enlarged to this many pixels. (64 to 512)
    # engine.min_patch_side: 132

    ## A larger search region is shrunk to this many pixels. Time per frame grows with its square. (64 to 512)
    # engine.max_patch_side: 156

    ## Width of the wanted response peak over the box's mean side. More tolerates deformation. (0.02 to 0.5)
    # engine.label_width: 0.12

    ## Weight of each new sample. More adapts sooner, and forgets the target sooner. (0.0001 to 0.5)
    # engine.learning_rate: 0.025

    ## The weight map at the box's edge. More keeps background out of the filter. (0.001 to 1)
    # engine.edge_penalty: 0.006

    ## Solver steps for each update of the filter. (1 to 100)
    # engine.solver_iterations: 2

    ## Regions searched in each frame while the target is unseen. More finds it sooner, in slower frames. (0
    ## to 64)
    # engine.search_tiles: 8

    ## Frames for which a context filter carries an unseen target. (0 to 1000)
    # engine.context_frames: 5

    ## Seconds for which an unseen target is OCCLUDED before it is LOST; at least context_frames. (0 to 60)
    # engine.coast_seconds: 1.0

    ## How far the box follows a change in the target's shape. 0 keeps its aspect ratio. (0 to 1)
    # engine.reshaping: 1.0

    ## A sure track that keeps its size learns from one frame in this many. More is faster. (1 to 30)
    # engine.learn_interval: 1

    ## The policy learns to skip updates that raise the peak by less than this share. More is faster. (0 to 1)
    # engine.update_gain: 0.045

    ## The timm name of the convolutional network that gives the deep features.
    # engine.backbone: mobilenetv3_small_100.lamb_in1k

    ## A folder written by ssr-tracking export, or the network's model.safetensors. Empty: the weights come
    ## from the model hub, by name.
    # engine.weights: ''

    ## Where the network runs; auto is cuda when ONNX Runtime can use a GPU. (auto, cpu, cuda)
    # engine.device: cpu
